"""Providers' batch APIs, spoken over our own connections. litellm only translates a body."""

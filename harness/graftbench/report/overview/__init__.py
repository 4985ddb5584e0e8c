"""Every study's verdict, key figure, standing and cost in one table."""

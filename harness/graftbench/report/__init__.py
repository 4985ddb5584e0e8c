"""An analysis as text, Markdown, JSON, CSV and a page."""

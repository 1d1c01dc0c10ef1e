"""From HTML to `Document.text`, for pages and for the formats that are converted to HTML."""

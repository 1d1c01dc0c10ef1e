"""A PDF holds glyphs at positions. These modules find the lines, columns and paragraphs again."""

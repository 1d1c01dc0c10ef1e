"""From LaTeX source to the text that it typesets."""

"""Networks: nodes, relations, and links in blocks."""

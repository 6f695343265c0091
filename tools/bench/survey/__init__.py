"""Times every filter and model at two sizes and in five shapes, to find what grows too fast."""

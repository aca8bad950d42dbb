postfuse_dialect(postfuse)

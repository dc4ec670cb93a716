import signal

# A shell's background job starts with SIGINT ignored, and so would every condortop that a test sends Ctrl-C to.
signal.signal(signal.SIGINT, signal.default_int_handler)

"""What `run` does on every target: reads JSON, runs calls or a network, and writes JSON."""

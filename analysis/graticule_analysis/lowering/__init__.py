"""From a saturated hypergraph to the structured IR, with every conversion made explicit."""

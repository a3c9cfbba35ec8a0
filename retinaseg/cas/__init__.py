"""All that only CAS knows: its patch classes, stages, routing and votes."""

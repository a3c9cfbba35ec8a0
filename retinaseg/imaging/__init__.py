"""Reading, writing, the field of view and preprocessing, without torch."""

"""LightningModules, losses, optimisers and callbacks."""

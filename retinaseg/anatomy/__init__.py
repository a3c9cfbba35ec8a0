"""From masks to anatomy: traced vessels, arteries and veins, the disc. Without torch."""

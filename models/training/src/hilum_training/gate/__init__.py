"""The pixel gate, which admits upright frontal chests, and the familiarity model, which flags odd ones."""

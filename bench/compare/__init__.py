"""Runs Weft, DOLFINx and MFEM on the same meshes and compares them."""

"""Run scripts that were written for MBT and TiMBL: their flags, files and output."""

"""What the reaction study reads and writes, beyond the cases themselves."""

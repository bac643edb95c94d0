"""What is true of all writing: lines, signs, addresses, and where words and sentences end."""

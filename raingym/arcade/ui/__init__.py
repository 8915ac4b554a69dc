"""What screens are made of: buttons, cards, lines of text, notices and their layout."""

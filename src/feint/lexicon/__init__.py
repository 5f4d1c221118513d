"""What feint knows about words: synonyms, inflections, keyboards and look-alikes."""

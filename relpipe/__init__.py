"""From a text corpus and a knowledge base to new facts with evidence."""

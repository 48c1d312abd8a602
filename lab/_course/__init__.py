"""All that is about a course: exercises, self-checks, student copies, marking and the site."""

// Another.

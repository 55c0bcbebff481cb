"""The textbook: what purefit computes, as plain functions on lists."""

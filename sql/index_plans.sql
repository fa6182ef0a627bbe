-- A sale grows from nothing to a million rows faster than statistics follow. Each statement is
-- written for an index, and must not be planned for the empty table of a moment ago.
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_sort = off;
SET LOCAL jit = off;

"""Turn labels into bytes, by splicing them into the input or by writing it afresh."""

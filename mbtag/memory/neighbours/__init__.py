"""The learners of TiMBL: IB1, IB2, IGTree, TRIBL and TRIBL2. Start at `classifier.py`."""

"""Operations from published libraries, each with a plain torch reference. accuracy.py makes suites of them."""

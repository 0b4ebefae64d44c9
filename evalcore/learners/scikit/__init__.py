"""scikit-learn estimators as learners. That library is imported only when one is used."""

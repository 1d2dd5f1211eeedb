"""One `Presenter` for each analysis, and the tables and figures that several of them share."""

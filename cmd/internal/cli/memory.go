package cli

// TuneCollector sets the garbage collector's pace.
func TuneCollector() {}

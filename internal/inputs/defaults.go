package inputs

import "time"

// The defaults for reading clusters, which the library applies and the command's help shows.
const (
	DefaultParallel = 8
	DefaultTimeout  = 5 * time.Minute
	DefaultQPS      = 100
	DefaultPageSize = 500
)

package collect

import "github.com/fluxaudit/fluxaudit/internal/inputs"

// DefaultTimeout goes once the preview takes it from package inputs.
const DefaultTimeout = inputs.DefaultTimeout

//go:build unix

package live

import (
	"os/exec"
	"syscall"
)

// detach keeps a plugin off the terminal, and makes cancelling it end its children too.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}

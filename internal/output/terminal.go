package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/term"
)

const clearLine = "\r\x1b[K"

// lastLineMutex guards the terminal's last line.
var lastLineMutex sync.Mutex

// PrintStatus replaces the terminal's last line, unless a prompt is waiting for input there.
func PrintStatus(terminal io.Writer, line string) {
	if lastLineMutex.TryLock() {
		defer lastLineMutex.Unlock()
		_, _ = fmt.Fprint(terminal, clearLine, line) // an error on the terminal cannot be reported
	}
}

// Prompt prints message on the terminal, and returns the line that the user enters.
func Prompt(message string) (string, error) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return "", errors.New("there is no terminal")
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return readPromptLine(os.Stdin, os.Stderr, message)
	}
	device := "/dev/tty" // standard input may carry a state
	if runtime.GOOS == "windows" {
		device = "CONIN$"
	}
	keyboard, err := os.Open(device)
	if err != nil {
		return "", err
	}
	defer keyboard.Close() //nolint:errcheck // it was only read
	return readPromptLine(keyboard, os.Stderr, message)
}

func readPromptLine(keyboard io.Reader, terminal io.Writer, message string) (string, error) {
	lastLineMutex.Lock()
	defer lastLineMutex.Unlock()
	if _, err := fmt.Fprint(terminal, clearLine, message); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(keyboard).ReadString('\n')
	return strings.TrimSpace(line), err
}

package render

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
)

// browser drives one tab of headless Chromium. It speaks the DevTools protocol over two pipes, so nothing listens on a port.
type browser struct {
	commands *os.File
	answers  *bufio.Reader
	session  string
	sent     int
}

type browserParams struct {
	URL           string `json:"url,omitempty"`
	TargetID      string `json:"targetId,omitempty"`
	Flatten       bool   `json:"flatten,omitzero"`
	Expression    string `json:"expression,omitempty"`
	AwaitPromise  bool   `json:"awaitPromise,omitzero"`
	ReturnByValue bool   `json:"returnByValue,omitzero"`

	Type     string   `json:"type,omitempty"`
	Key      string   `json:"key,omitempty"`
	KeyCode  int      `json:"windowsVirtualKeyCode,omitzero"`
	Text     string   `json:"text,omitempty"`
	Commands []string `json:"commands,omitempty"`

	*Screen
	Media    string         `json:"media,omitempty"`
	Features []mediaFeature `json:"features,omitempty"`
}

type Screen struct {
	Width  int  `json:"width"`
	Height int  `json:"height"`
	Scale  int  `json:"deviceScaleFactor"`
	Mobile bool `json:"mobile"`
}

type mediaFeature struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var (
	tabKey   = browserParams{Key: "Tab", KeyCode: 9}
	enterKey = browserParams{Key: "Enter", KeyCode: 13, Text: "\r"}
	downKey  = browserParams{Key: "ArrowDown", KeyCode: 40}
	pasteKey = browserParams{Commands: []string{"paste"}}
)

type browserResult struct {
	TargetID  string `json:"targetId"`
	SessionID string `json:"sessionId"`
	Result    struct {
		Value string `json:"value"`
	} `json:"result"`
}

type browserMessage struct {
	ID      int           `json:"id"`
	Session string        `json:"sessionId,omitempty"`
	Method  string        `json:"method"`
	Params  browserParams `json:"params"`
	Result  browserResult `json:"result,omitzero"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error,omitzero"`
}

func startBrowser(t *testing.T) *browser {
	theirCommands, commands, commandsErr := os.Pipe()
	answers, theirAnswers, answersErr := os.Pipe()
	must(0, errors.Join(commandsErr, answersErr))
	chromium := exec.Command("chromium", "--headless", "--disable-gpu", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		chromium.Args = append(chromium.Args, "--no-sandbox") // Its sandbox does not run as root.
	}
	// With a writer that is no file, Wait also waits for Chromium's children, which write to its folder.
	chromium.ExtraFiles, chromium.Stderr = []*os.File{theirCommands, theirAnswers}, io.Discard
	if err := errors.Join(chromium.Start(), theirCommands.Close(), theirAnswers.Close()); err != nil {
		t.Fatalf("this test needs chromium, which make test installs: %v", err)
	}
	t.Cleanup(func() {
		// Chromium ends when its commands do.
		if err := errors.Join(commands.Close(), chromium.Wait(), answers.Close()); err != nil {
			t.Error(err)
		}
	})
	b := &browser{commands: commands, answers: bufio.NewReader(answers)}
	tab := b.call("Target.createTarget", browserParams{URL: "about:blank"}).TargetID
	b.session = b.call("Target.attachToTarget", browserParams{TargetID: tab, Flatten: true}).SessionID
	return b
}

func (b *browser) call(method string, params browserParams) browserResult {
	b.sent++
	must(b.commands.Write(append(must(json.Marshal(browserMessage{ID: b.sent, Session: b.session, Method: method, Params: params})), 0)))
	for {
		var answer browserMessage
		text := must(b.answers.ReadBytes(0))
		must(0, json.Unmarshal(text[:len(text)-1], &answer))
		if answer.Error.Message != "" {
			panic(method + ": " + answer.Error.Message)
		}
		if answer.ID == b.sent {
			return answer.Result
		}
	}
}

// open shows a page from a file, and waits until it has loaded.
func (b *browser) open(t *testing.T, page, fragment string) {
	path := filepath.Join(t.TempDir(), "page.html")
	must(0, os.WriteFile(path, []byte(page), 0o600))
	b.call("Page.navigate", browserParams{URL: "file://" + path + fragment})
	b.expect(t, `document.readyState == "complete" || await next(window, "load"), location.pathname`, path)
}

func (b *browser) press(keys ...browserParams) {
	for _, key := range keys {
		for _, key.Type = range []string{"keyDown", "keyUp"} {
			b.call("Input.dispatchKeyEvent", key)
		}
	}
}

// tabTo presses Tab until such an element has the focus.
func (b *browser) tabTo(t *testing.T, selector string) {
	t.Helper()
	for range 100 {
		b.press(tabKey)
		if b.evaluate(`document.activeElement.matches("`+selector+`")`) == "true" {
			return
		}
	}
	t.Fatalf("Tab never reaches %s", selector)
}

// pageHelpers are what an expression may use besides the page.
const pageHelpers = `
const all = selector => [...document.querySelectorAll(selector)], text = selector => all(selector).map(e => e.textContent).join("|");
const listed = () => all("#records > details").map(e => e.dataset.id).join(" ");
const onFirstScreen = selector => all(selector)[0].checkVisibility() && all(selector)[0].getBoundingClientRect().bottom <= innerHeight;
const withoutScripts = () => new DOMParser().parseFromString(document.documentElement.outerHTML, "text/html");
const next = (target, event) => new Promise(done => target.addEventListener(event, done, {once: true}));
const until = async test => { for (let i = 0; i < 1000 && !test(); i++) await new Promise(done => setTimeout(done, 10)); return test() };
const set = (selector, value) => { all(selector)[0].value = value; all(selector)[0].dispatchEvent(new Event("input", {bubbles: true})) };
const details = async item => {
  if (!item.querySelector("dl")) { item.open = true; await next(item, "toggle") }
  return Object.fromEntries([...item.querySelectorAll("dt")].map(dt => [dt.textContent, dt.nextSibling.firstChild.textContent]));
};`

// evaluate returns the value of a JavaScript expression in the page, as a text.
func (b *browser) evaluate(expression string) string {
	script := "(async () => {" + pageHelpers + "return await (" + expression + ")})().then(String, String)"
	return b.call("Runtime.evaluate", browserParams{Expression: script, AwaitPromise: true, ReturnByValue: true}).Result.Value
}

func (b *browser) expect(t *testing.T, expression, want string) {
	t.Helper()
	if got := b.evaluate(expression); got != want {
		t.Errorf("%s\n got %.500q\nwant %.500q", expression, got, want)
	}
}

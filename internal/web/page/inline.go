package page

import (
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"strings"
)

// inlineHead makes a page that needs no other file. It holds the shared style,
// static/NAME.css and static/NAME.js, under a policy that allows those alone.
func inlineHead(name string) template.HTML {
	read := func(file string) string {
		data, _ := files.ReadFile("static/" + file) // it is embedded
		// A browser hashes the text after it has dropped the returns of a Windows checkout.
		return strings.ReplaceAll(string(data), "\r", "")
	}
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	style, script := read("style.css")+read(name+".css"), read(name+".js")
	policy := "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(script)
	head := `<meta http-equiv="Content-Security-Policy" content="` + policy + "\">\n<style>" + style + "</style>\n<script type=\"module\">" + script + "</script>"
	return template.HTML(head) // the files are our own
}

package doc

import (
	"regexp"
	"strconv"
)

var year = regexp.MustCompile(`(?:^|\D)(1[5-9]\d\d|20\d\d)(?:$|\D|[01]\d[0-3]\d$)`)

// YearIn returns the first year in a date of any form, or 0.
func YearIn(date string) int {
	if m := year.FindStringSubmatch(date); m != nil {
		n, _ := strconv.Atoi(m[1])
		return n
	}
	return 0
}

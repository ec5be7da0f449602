package table

import (
	"errors"
	"fmt"
	"strings"
)

// marks follows which decimal mark a table uses. Spreadsheets in much of the
// world write a comma, and then separate cells by semicolons or tabs.
type marks struct {
	point, comma bool   // some number has one
	sure         bool   // some comma cannot be a thousands separator
	example      string // the first number with a comma
	line         int    // that has it
}

// normalize returns a number's text with a point as its decimal mark.
func (r *Row) normalize(column int) (string, error) {
	m, text := &r.marks, r.text(column)
	whole, fraction, hasComma := strings.Cut(text, ",")
	if hasComma && (r.separator == ',' || strings.ContainsAny(fraction, ",.") || strings.Contains(whole, ".")) {
		// 1,234 may be either, and a guess would be wrong a thousandfold.
		return "", r.Refuse(column, "has a decimal comma or a thousands separator: write numbers like 1234.5")
	}
	if hasComma {
		if !m.comma {
			m.comma, m.example, m.line = true, text, r.line
		}
		digits := strings.TrimLeft(whole, "+-")
		m.sure = m.sure || len(fraction) != 3 || len(digits) > 3 || strings.HasPrefix(digits, "0")
		text = whole + "." + fraction
	} else if strings.Contains(text, ".") {
		m.point = true
	}
	if m.point && m.comma {
		return "", r.Refuse(column, "mixes points and commas with other numbers: use one decimal mark, and no thousands separator")
	}
	return text, nil
}

// checkMarks refuses a finished table whose commas may all separate thousands.
// Semicolons between cells are a sign that they do not.
func (r *Row) checkMarks() error {
	if m := r.marks; m.comma && !m.sure && r.separator != ';' {
		return atLine(m.line, fmt.Errorf("%.40q %w", m.example, errAmbiguous))
	}
	return nil
}

var errAmbiguous = errors.New("may have a decimal comma or a thousands separator: write numbers like 1234.5")

package wrdstest

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// SetModified makes SAS know a data set, such as crsp.dsf, with a time such as
// 01/17/2023 18:28:41.
func (c *Cloud) SetModified(dataSet, time string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.modified[strings.ToUpper(dataSet)] = time
}

var contentsStep = regexp.MustCompile(`(?i)PROC CONTENTS data=(\w+\.\w+)\(encoding='[\w-]+'\);`)

const page = `                    The SAS System      09:15 Monday, March 2, 2026 %3d

                        The CONTENTS Procedure

Data Set Name        %-27s Observations          102905313
Member Type          DATA                        Variables             20
Created              01/17/2020 18:17:21         Observation Length    160
Last Modified        %s
Protection                                       Compressed            NO
` + "\f"

// qsas answers PROC CONTENTS steps. Every second time is wrapped, as in a narrow listing.
func (c *Cloud) qsas(program string, listing, log io.Writer) (status uint32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.programs = append(c.programs, program)
	for i, step := range contentsStep.FindAllStringSubmatch(program, -1) {
		name := strings.ToUpper(step[1])
		date, clock, known := strings.Cut(c.modified[name], " ")
		switch {
		case !known:
			fmt.Fprintf(log, "ERROR: File %s.DATA does not exist.\n", name)
			status = 2
		case i%2 == 0:
			fmt.Fprintf(listing, page, i+1, name, date+" "+clock+"         Deleted Observations  0")
		default:
			fmt.Fprintf(listing, page, i+1, name, date+"        Deleted Observations  0\n                     "+clock)
		}
	}
	fmt.Fprintln(log, "NOTE: The SAS System used:")
	return status
}

package export_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pqpipe/pqpipe/test/rig"
)

func withCases(t *testing.T) *rig.Sandbox {
	t.Helper()
	sql, err := os.ReadFile("../testdata/cases.sql")
	if err != nil {
		t.Fatal(err)
	}
	return sandbox(t, strings.Replace(string(sql), "('Infinity')", "('"+beyondNumbers(t)+"')", 1))
}

// beyondNumbers is infinity, on a server whose numeric has it.
func beyondNumbers(t *testing.T) string {
	if rig.Server(t).Major(t) < 14 {
		return "NaN"
	}
	return "Infinity"
}

func TestCases(t *testing.T) {
	box := withCases(t)
	for _, c := range []struct{ args, selectList, want string }{
		{"nan --bad-values null", "ret", "NULL; 0.000000; NULL"},
		{"nan --numeric float64", "ret", "nan; 0.0; NULL"},
		{"nan --numeric text", "ret", "NaN; 0.000000; NULL"},
		{"free", "v", "7; 0.00000042; 9007199254740993; 0.66666666666666666667; -1" + strings.Repeat("0", 45) + "; " + beyondNumbers(t)},
		{"scales", "*", "0.0,0.00,0.000,0.0000000; 81.8,81.77,81.765,81.7654321; 0.0,0.00,0.000,-0.0000001; " +
			"10000.0,10000.00,10000.000,10000.0000000; 3000000000.3,3000000000.25,3000000000.250,3000000000.2500000"},
		{"far --where 'id < 3'", "d, ts", "infinity,infinity; -infinity,-infinity"},
		{"far --where 'id IN (3, 4)'", "d - date '1970-01-01', epoch_us(ts)", "2932896,253402300799999999; -735160,-63517780800000000"},
		{"far --where 'id = 5' --bad-values null", "d, ts", "2001-01-01,NULL"},
		{"clock --type t=text", "*", "24:00:00,01:15:00+09:30"},
		{"spans", "v.months, v.days, v.microseconds", "1,0,0; 0,30,0; -2,3,-7; 0,0,10800000000000000"},
		{"lists --where 'id < 5'", "a", "NULL; []; [NULL]; [5, NULL, 6]"},
		{"lists --type a=text", "a", "NULL; {}; {NULL}; {5,NULL,6}; {{7,8},{9,10}}; [0:1]={3,4}"},
		{"strings", "'<' || tic || '>', '<' || s || '>'", `<IBM>,<>; <NA>,NULL; <>,<\N>; NULL,<001690 >`},
		{"casts --type permno=int32 --limit 1", "permno, typeof(permno)", "14593,INTEGER"},
		{"casts --type flag=boolean --tz America/New_York", "gvkey, flag, ts", "001690,true,2021-07-01 20:00:00+00; 000001,false,2021-11-07 06:30:00+00"},
		{"casts --tz none", "ts", "2021-07-01 16:00:00; 2021-11-07 01:30:00"},
		{"parted", "count(*), count(DISTINCT id)", "90,90"},
		{"depended", "count(*)", "0"},
	} {
		for _, wire := range wires {
			box.OK(pipe("cases."+c.args, wire))
			same(t, c.args+" on the "+wire+" wire", read(t, box.Path("out.parquet"), c.selectList), c.want)
		}
	}

	old := box.ReadFile("out.parquet")
	for args, messages := range map[string][]string{
		"nan":                       {"cases.nan", "column ret: NaN", "--numeric float64", "--bad-values null"},
		"far":                       {"column ts: 294260-06-15", "--type ts=text"},
		"clock":                     {"column t: 24:00", "--type t=text"},
		"lists --where 'id = 5'":    {"column a", "--type a=text"},
		"lists --where 'id = 6'":    {"column a", "--type a=text"},
		"casts --type permno=int32": {"column permno: 14593.5 is not a whole number"},
		"late_error":                {"cases.late_error", "division by zero"},
	} {
		for _, wire := range wires {
			result := box.Fails(1, pipe("cases."+args, wire)+` || { echo "${PIPESTATUS[*]}"; exit 1; }`, messages...)
			same(t, args+": statuses", result.Stdout, "0 1 1\n")
			same(t, args+": the old file stays", box.ReadFile("out.parquet") == old, true)
		}
	}
	same(t, "files", box.Files(box.Dir), "[out.parquet]")
	same(t, "notes on free", strings.Count(box.OK(pipe("cases.free", "binary")).Stderr, "--numeric float64"), 1)

	for _, wire := range wires {
		writer := box.Command("psql -qX -c 'UPDATE cases.busy SET gen = gen + 1'")
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		box.OK(pipe("cases.busy", wire))
		same(t, "busy", read(t, box.Path("out.parquet"), "count(*), count(DISTINCT id), count(DISTINCT gen)"), "500000,500000,1")
		if err := writer.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLongValuesStayWithinTheMemoryTarget(t *testing.T) {
	box := withCases(t)
	// The server takes far longer to quote CSV, so that wire gets a part: still twice the target.
	for wire, rows := range map[string]string{"binary": "2500", "text": "500"} {
		box.OK("pgplan cases.long_values --limit " + rows + " > plan; mkfifo " + wire)
		fetch, write := box.Command("exec pgarrow --wire "+wire+" < plan > "+wire), box.Command("exec arrowpq -o out.parquet < "+wire)
		fetched, saved := startMeasured(t, fetch), startMeasured(t, write)
		if total := <-fetched + <-saved; total > 250<<20 {
			t.Errorf("the stages took %d MB on the %s wire", total>>20, wire)
		}
		same(t, wire, read(t, box.Path("out.parquet"), "count(*), count(*) FILTER (strlen(body) = 32 * (32000 + g % 2 * 1500) AND suffix(body, md5(g::text)))"), rows+","+rows)
	}
}

var residentPeak = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// startMeasured starts cmd, and sends its peak memory once it has ended. The
// peak in its rusage would be at least that of this process, which forked it.
func startMeasured(t *testing.T, cmd *exec.Cmd) <-chan int {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended, result := make(chan error), make(chan int, 1)
	go func() { ended <- cmd.Wait() }()
	go func() {
		for pid, peak := strconv.Itoa(cmd.Process.Pid), 0; ; {
			select {
			case err := <-ended:
				if err != nil || peak == 0 {
					t.Errorf("%v: error %v, peak %d", cmd, err, peak)
				}
				result <- peak
				return
			case <-time.After(100 * time.Millisecond):
				status, err := os.ReadFile("/proc/" + pid + "/status")
				if match := residentPeak.FindSubmatch(status); match != nil {
					status = match[1]
				} else if err != nil {
					status, _ = exec.Command("ps", "-o", "rss=", "-p", pid).Output() // macOS
				}
				kilobytes, _ := strconv.Atoi(strings.TrimSpace(string(status)))
				peak = max(peak, kilobytes<<10)
			}
		}
	}()
	return result
}

package tour

import (
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestTour(t *testing.T) {
	s := openStore(t)
	s.create()
	equal(t, s.exists(), true)
	putAndScan(t, s)
	versions(t, s)
	failedBatch(t, s)
	futureCell(t, s)
	deletes(t, s)
	quickWrites(t, s)
	s.drop()
	equal(t, s.exists(), false)
}

func putAndScan(t *testing.T, s store) {
	rows := []row{
		{"row1", cells{"cf:a": "1a", "cf:b": "1b"}},
		{"row2", cells{"cf:a": "2a", "cf:b": "2b"}},
		{"row3", cells{"cf:a": "3a", "cf:b": "3b"}},
	}
	s.put(rows[1])
	check(s.putMany(rows[2], rows[0]))
	equal(t, s.scan(), rows)
}

func versions(t *testing.T, s store) {
	s.put(row{"row1", cells{"cf:a": "new"}})
	equal(t, s.get("row1"), cells{"cf:a": "new", "cf:b": "1b"})
	equal(t, s.history("row1", "cf:a"), []string{"new", "1a"})

	for _, n := range []int64{2, 3, 1} {
		s.putAt(row{"dated", cells{"cf:a": fmt.Sprint("v", n)}}, n*1000)
	}
	equal(t, s.history("dated", "cf:a"), []string{"v3", "v2", "v1"})
	s.checkVersionPicking(t, "dated", "cf:a")
}

func failedBatch(t *testing.T, s store) {
	good := cells{"cf:a": "kept"}
	err := s.putMany(row{"first", good}, row{"second", cells{"typo:a": "lost"}}, row{"third", good})
	want := "\nitem 1, row 'second': not applied: NoSuchColumnFamilyException"
	if err == nil || !strings.Contains(message(err), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
	equal(t, []cells{s.get("first"), s.get("second"), s.get("third")}, []cells{good, {}, good})
}

func futureCell(t *testing.T, s store) {
	future := cells{"cf:a": "future"}
	s.putAt(row{"ahead", future}, time.Now().Add(time.Hour).UnixMilli())
	s.put(row{"ahead", cells{"cf:a": "now"}})
	equal(t, s.get("ahead"), future)
	s.delete("ahead", "")
	equal(t, s.history("ahead", "cf:a"), []string{"future"})
}

func deletes(t *testing.T, s store) {
	s.put(row{"row1", cells{"extra:c": "1c"}})
	s.delete("row1", "cf:a")
	equal(t, s.get("row1"), cells{"cf:b": "1b", "extra:c": "1c"})
	s.delete("row1", "cf")
	equal(t, s.get("row1"), cells{"extra:c": "1c"})
	s.delete("row1", "")
	equal(t, s.get("row1"), cells{})
}

func quickWrites(t *testing.T, s store) {
	for round := must(strconv.Atoi(os.Getenv("TOUR_ROUNDS"))); round > 0; round-- {
		key := fmt.Sprint("quick", round)
		s.delete(key, "")
		for _, value := range []string{"1", "2", "3"} {
			s.put(row{key, cells{"cf:a": value}})
		}
		equal(t, s.history(key, "cf:a"), []string{"3", "2", "1"})
	}
}

// Each sample serves as the end of a row key, a qualifier and a value.
func sampleRows(writer string) (rows []row) {
	for _, line := range strings.Fields(string(must(os.ReadFile("../byte-samples.txt")))) {
		_, digits, _ := strings.Cut(line, "=")
		sample := string(must(hex.DecodeString(digits)))
		rows = append(rows, row{writer + sample, cells{"cf:" + sample: sample}})
	}
	return rows
}

func TestWriteSamples(t *testing.T) {
	check(openStore(t).putMany(sampleRows(os.Getenv("TOUR_WRITERS"))...))
}

func TestReadSamples(t *testing.T) {
	s := openStore(t)
	for _, writer := range strings.Split(os.Getenv("TOUR_WRITERS"), ",") {
		for _, r := range sampleRows(writer) {
			equal(t, s.get(r.key), r.cells)
		}
	}
}

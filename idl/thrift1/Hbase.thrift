// HBase's original Thrift API ("Thrift1"), the one that happybase speaks.
//
// On the wire this is HBase 2.6's interface, with more fields in its exceptions: stubs generated
// from either file work with either gateway. Names are part of the contract, misspellings included.
//
// Conventions
//   - A column is "family:qualifier". A bare "family" means every column of the family.
//   - A table outside the default namespace is "namespace:table".
//   - Timestamps are milliseconds since 1970. The ...Ts reads return what is older than the
//     timestamp; the ...Ts deletes remove what is older or equal.
//   - `attributes` are passed to HBase with the operation, and may be left out.
//   - Map keys are spelt `binary`, not `Text`, because Go stubs do not compile otherwise.

namespace c_glib Thrift1
namespace cpp apache.hadoop.hbase.thrift
namespace java org.apache.hadoop.hbase.thrift.generated
namespace perl Hbase
namespace php Hbase
namespace py hbase
namespace rb Apache.Hadoop.Hbase.Thrift

/** Any bytes. Despite the name, no encoding is assumed. */
typedef binary Text
typedef binary Bytes
typedef i32 ScannerID

/** One version of one column. */
struct TCell {
  1: Bytes value
  2: i64 timestamp
}

/** A column family's settings. */
struct ColumnDescriptor {
  /** Returned with a trailing colon; accepted with or without. */
  1: Text name
  2: i32 maxVersions = 3
  3: string compression = "NONE"
  4: bool inMemory = 0
  5: string bloomFilterType = "NONE"
  /** Unused. */
  6: i32 bloomFilterVectorSize = 0
  /** Unused. */
  7: i32 bloomFilterNbHashes = 0
  8: bool blockCacheEnabled = 0
  /** Seconds. The default means for ever. */
  9: i32 timeToLive = 0x7fffffff
}

/** The rows from startKey up to, but without, endKey, and their server. An empty key is open. */
struct TRegionInfo {
  1: Text startKey
  2: Text endKey
  3: i64 id
  4: Text name
  5: i8 version
  6: Text serverName
  7: i32 port
}

/** Writes one column, or deletes all versions of a column or family. */
struct Mutation {
  1: bool isDelete = 0
  2: Text column
  3: Text value
  /** Without the write-ahead log, a region server's crash loses the write. */
  4: bool writeToWAL = 1
}

struct BatchMutation {
  1: Text row
  2: list<Mutation> mutations
}

struct TIncrement {
  1: Text table
  2: Text row
  3: Text column
  4: i64 ammount
}

struct TColumn {
  1: Text columnName
  2: TCell cell
}

/** The newest cell of each column: in sortedColumns if the scan asked for that, else in columns. */
struct TRowResult {
  1: Text row
  2: optional map<binary, TCell> columns
  3: optional list<TColumn> sortedColumns
}

struct TScan {
  1: optional Text startRow
  /** The first row that is not returned. */
  2: optional Text stopRow
  /** Only cells older than this. */
  3: optional i64 timestamp
  4: optional list<Text> columns
  /** Rows to ask of a region server at a time. */
  5: optional i32 caching
  /** In HBase's filter language, such as "PrefixFilter('a') AND KeyOnlyFilter()". */
  6: optional Text filterString
  /** The most cells in one result; a wider row arrives as several. */
  7: optional i32 batchSize
  8: optional bool sortColumns
  /** Backwards, so startRow is the greater key. */
  9: optional bool reversed
  10: optional bool cacheBlocks
}

/** Adds values[i] to the end of columns[i]. */
struct TAppend {
  1: Text table
  2: Text row
  3: list<Text> columns
  4: list<Text> values
}

// Outcome, ItemRange, Failure and the exceptions' fields from 100 on are hbridge's own. Stubs
// that lack those fields skip them. Python's exceptions are made mutable because contextlib and
// pickle assign to them.

/** What became of an item that is not done. */
enum Outcome {
  /** It changed nothing, and may succeed if it is sent again. */
  RETRYABLE = 1
  /** It changed nothing, and may succeed in a smaller batch. */
  BATCH_TOO_LARGE = 2
  /** It changed nothing, and would fail again. */
  REJECTED = 3
  /** Only in mutateRows: some of the row's runs of puts or deletes took effect. */
  PARTLY_APPLIED = 4
  /** The write may have been applied. */
  UNKNOWN = 5
}

/** A call's items from start up to, but without, stop. The first item is 0. */
struct ItemRange {
  1: required i32 start
  2: required i32 stop
}

/** The items of a call that failed alike. */
struct Failure {
  1: required Outcome outcome
  2: required list<ItemRange> items
  /** Absent if these items failed only because another did. */
  3: optional string exceptionClass
}

/** The call failed. The message's first line names HBase's exception class and the cause. */
exception IOError {
  1: string message
  /** False if repeating the call cannot help, or might apply a write twice. */
  2: bool canRetry
  /** HBase's exception without its package, such as "TableNotFoundException". */
  100: optional string exceptionClass
  /**
   * For gets and writes: every item that is not done. The others were applied. A call without a
   * list of rows has one item.
   */
  101: optional list<Failure> failures
} (python.immutable = "false")

/** The request makes no sense, or names an unknown scanner. */
exception IllegalArgument {
  1: string message
  /** These two are as in IOError. */
  100: optional string exceptionClass
  101: optional list<Failure> failures
} (python.immutable = "false")

exception AlreadyExists {
  1: string message
  100: optional string exceptionClass
} (python.immutable = "false")

enum TThriftServerType {
  ONE = 1
  TWO = 2
}

service Hbase {
  // Tables

  void enableTable(1: Bytes tableName) throws (1: IOError io)
  void disableTable(1: Bytes tableName) throws (1: IOError io)
  bool isTableEnabled(1: Bytes tableName) throws (1: IOError io)

  /** Asks for a compaction, without waiting for it. */
  void compact(1: Bytes tableNameOrRegionName) throws (1: IOError io)
  void majorCompact(1: Bytes tableNameOrRegionName) throws (1: IOError io)

  list<Text> getTableNames() throws (1: IOError io)
  map<binary, bool> getTableNamesWithIsTableEnabled() throws (1: IOError io)
  map<binary, ColumnDescriptor> getColumnDescriptors(1: Text tableName) throws (1: IOError io)
  list<TRegionInfo> getTableRegions(1: Text tableName) throws (1: IOError io)

  void createTable(1: Text tableName, 2: list<ColumnDescriptor> columnFamilies)
    throws (1: IOError io, 2: IllegalArgument ia, 3: AlreadyExists exist)

  /** The table must be disabled. */
  void deleteTable(1: Text tableName) throws (1: IOError io)

  // Reading one column. Versions come newest first.

  list<TCell> get(1: Text tableName, 2: Text row, 3: Text column, 4: map<binary, Text> attributes)
    throws (1: IOError io)
  list<TCell> getVer(1: Text tableName, 2: Text row, 3: Text column, 4: i32 numVersions,
                     5: map<binary, Text> attributes) throws (1: IOError io)
  list<TCell> getVerTs(1: Text tableName, 2: Text row, 3: Text column, 4: i64 timestamp,
                       5: i32 numVersions, 6: map<binary, Text> attributes) throws (1: IOError io)

  // Reading rows. A row with no matching cell is left out of the list.

  list<TRowResult> getRow(1: Text tableName, 2: Text row, 3: map<binary, Text> attributes)
    throws (1: IOError io)
  list<TRowResult> getRowWithColumns(1: Text tableName, 2: Text row, 3: list<Text> columns,
                                     4: map<binary, Text> attributes) throws (1: IOError io)
  list<TRowResult> getRowTs(1: Text tableName, 2: Text row, 3: i64 timestamp,
                            4: map<binary, Text> attributes) throws (1: IOError io)
  list<TRowResult> getRowWithColumnsTs(1: Text tableName, 2: Text row, 3: list<Text> columns,
                                       4: i64 timestamp, 5: map<binary, Text> attributes)
    throws (1: IOError io)
  list<TRowResult> getRows(1: Text tableName, 2: list<Text> rows, 3: map<binary, Text> attributes)
    throws (1: IOError io)
  list<TRowResult> getRowsWithColumns(1: Text tableName, 2: list<Text> rows, 3: list<Text> columns,
                                      4: map<binary, Text> attributes) throws (1: IOError io)
  list<TRowResult> getRowsTs(1: Text tableName, 2: list<Text> rows, 3: i64 timestamp,
                             4: map<binary, Text> attributes) throws (1: IOError io)
  list<TRowResult> getRowsWithColumnsTs(1: Text tableName, 2: list<Text> rows,
                                        3: list<Text> columns, 4: i64 timestamp,
                                        5: map<binary, Text> attributes) throws (1: IOError io)

  // Writing. A batch of rows is not atomic: when some fail, the others are still applied.

  void mutateRow(1: Text tableName, 2: Text row, 3: list<Mutation> mutations,
                 4: map<binary, Text> attributes) throws (1: IOError io, 2: IllegalArgument ia)
  void mutateRowTs(1: Text tableName, 2: Text row, 3: list<Mutation> mutations, 4: i64 timestamp,
                   5: map<binary, Text> attributes) throws (1: IOError io, 2: IllegalArgument ia)
  void mutateRows(1: Text tableName, 2: list<BatchMutation> rowBatches,
                  3: map<binary, Text> attributes) throws (1: IOError io, 2: IllegalArgument ia)
  void mutateRowsTs(1: Text tableName, 2: list<BatchMutation> rowBatches, 3: i64 timestamp,
                    4: map<binary, Text> attributes) throws (1: IOError io, 2: IllegalArgument ia)

  /** Adds to a counter, which is 8 big-endian bytes, and returns the sum. */
  i64 atomicIncrement(1: Text tableName, 2: Text row, 3: Text column, 4: i64 value)
    throws (1: IOError io, 2: IllegalArgument ia)
  void increment(1: TIncrement increment) throws (1: IOError io)
  void incrementRows(1: list<TIncrement> increments) throws (1: IOError io)

  /** Returns the new values. */
  list<TCell> append(1: TAppend append) throws (1: IOError io)

  /** Applies mput only if the column holds value (unset: is absent), and says whether it did. */
  bool checkAndPut(1: Text tableName, 2: Text row, 3: Text column, 5: Text value, 6: Mutation mput,
                   7: map<binary, Text> attributes) throws (1: IOError io, 2: IllegalArgument ia)

  // Deleting every version of a column or family, or of a row

  void deleteAll(1: Text tableName, 2: Text row, 3: Text column, 4: map<binary, Text> attributes)
    throws (1: IOError io)
  void deleteAllTs(1: Text tableName, 2: Text row, 3: Text column, 4: i64 timestamp,
                   5: map<binary, Text> attributes) throws (1: IOError io)
  void deleteAllRow(1: Text tableName, 2: Text row, 3: map<binary, Text> attributes)
    throws (1: IOError io)
  void deleteAllRowTs(1: Text tableName, 2: Text row, 3: i64 timestamp,
                      4: map<binary, Text> attributes) throws (1: IOError io)

  // Scanning. A scanner lasts until it is closed or has long been idle.

  ScannerID scannerOpenWithScan(1: Text tableName, 2: TScan scan, 3: map<binary, Text> attributes)
    throws (1: IOError io)
  ScannerID scannerOpen(1: Text tableName, 2: Text startRow, 3: list<Text> columns,
                        4: map<binary, Text> attributes) throws (1: IOError io)
  ScannerID scannerOpenWithStop(1: Text tableName, 2: Text startRow, 3: Text stopRow,
                                4: list<Text> columns, 5: map<binary, Text> attributes)
    throws (1: IOError io)
  ScannerID scannerOpenWithPrefix(1: Text tableName, 2: Text startAndPrefix, 3: list<Text> columns,
                                  4: map<binary, Text> attributes) throws (1: IOError io)
  ScannerID scannerOpenTs(1: Text tableName, 2: Text startRow, 3: list<Text> columns,
                          4: i64 timestamp, 5: map<binary, Text> attributes) throws (1: IOError io)
  ScannerID scannerOpenWithStopTs(1: Text tableName, 2: Text startRow, 3: Text stopRow,
                                  4: list<Text> columns, 5: i64 timestamp,
                                  6: map<binary, Text> attributes) throws (1: IOError io)

  /** The next row. An empty list means that the scan is over. */
  list<TRowResult> scannerGet(1: ScannerID id) throws (1: IOError io, 2: IllegalArgument ia)
  list<TRowResult> scannerGetList(1: ScannerID id, 2: i32 nbRows)
    throws (1: IOError io, 2: IllegalArgument ia)
  void scannerClose(1: ScannerID id) throws (1: IOError io, 2: IllegalArgument ia)

  // The cluster

  /** The region that holds a row, which is given as a key of hbase:meta: "table,row,99999". */
  TRegionInfo getRegionInfo(1: Text row) throws (1: IOError io)
  TThriftServerType getThriftServerType()
  string getClusterId()
}

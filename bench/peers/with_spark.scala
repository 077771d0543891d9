// Spark's own side, for spark-shell, with WORK and INPUT in the environment. It prints a line of "result", the seconds
// to the answer, and the answer. Matrices are cached first, and queries run once before they are timed: the product,
// which takes over a minute, on a sample.

import org.apache.spark.graphx._
import org.apache.spark.storage.StorageLevel.MEMORY_AND_DISK

def report(work: => Double): Unit = {
  val start = System.nanoTime
  val answer = work
  println(s"\nresult ${(System.nanoTime - start) / 1e9} $answer")
}

def count(query: String, prepare: => Unit = ()): Unit = {
  def answer = spark.sql(s"SELECT count(*) FROM ($query) WHERE v != 0").head().getLong(0).toDouble
  answer
  prepare
  report(answer)
}

def table(path: String, schema: String) = spark.read.option("sep", "\t").schema(schema).csv(sys.env("INPUT") + path)

sys.env("WORK") match {
  case "square" =>
    val all = table("", "r INT, c INT, v DOUBLE").repartition(8).cache()
    all.sample(0.2).createTempView("a")
    count("SELECT sum(x.v * y.v) AS v FROM a x JOIN a y ON x.c = y.r GROUP BY x.r, y.c", all.createOrReplaceTempView("a"))
  case "pagerank" =>
    val graph = GraphLoader.edgeListFile(sc, sys.env("INPUT"), false, 4, MEMORY_AND_DISK, MEMORY_AND_DISK).cache()
    graph.edges.count()
    val nodes = graph.vertices.count()
    report(graph.staticPageRank(20).vertices.values.max() / nodes)
  case "words" =>
    spark.read.text(sys.env("INPUT")).createTempView("lines")
    count("SELECT count(*) AS v FROM (SELECT explode(split(value, ' ')) AS word FROM lines) GROUP BY word")
  case work =>
    for (side <- Seq("left", "right")) table(s"/$side.tsv", "k STRING, v BIGINT").createTempView(s"${side}_side")
    count(if (work == "join") "SELECT a.v + b.v + 1 AS v FROM left_side a JOIN right_side b USING (k)"
          else "SELECT DISTINCT k, 1 AS v FROM left_side")
}
System.exit(0)

package trivet;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.spark.Dependency;
import org.apache.spark.HashPartitioner;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * Runs stages for a Trivet program, which talks to it through the socket on standard input. It knows frames (see
 * channel.hpp), and nothing of what is in them. Arguments: the shared folder, and a task's budget in MiB.
 */
public final class Driver {
  private enum Kind { ORDER, BLOCK, ERROR, END, PIECE, LOG, FILE, STORE, DELIVER, RELEASE, FETCH, KEEP }

  private static final int HEADER = 32;
  private static final int INPUT_AT = 4;
  private static final int PARTITION_AT = 8;
  private static final int LABEL_AT = 16;
  private static final int SIZE_AT = 24;
  /** A longer lineage is cut by a checkpoint: Spark walks it for each job, and would repeat it after a loss. */
  private static final int LONGEST_LINEAGE = 60;

  private static ByteBuffer header(byte[] frame) {
    return ByteBuffer.wrap(frame).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Kind kind(byte[] frame) {
    return Kind.values()[header(frame).getInt(0)];
  }

  private static int partition(byte[] frame) {
    return header(frame).getInt(PARTITION_AT);
  }

  private static byte[] frame(Kind kind, int input, int partition, byte[] payload) {
    byte[] frame = new byte[HEADER + payload.length];
    header(frame).putInt(kind.ordinal()).putInt(input).putLong(partition).putLong(0).putLong(payload.length).put(payload);
    return frame;
  }

  private static byte[] read(DataInputStream in) throws IOException {
    byte[] header = new byte[HEADER];
    in.readFully(header);
    byte[] frame = Arrays.copyOf(header, HEADER + Math.toIntExact(header(header).getLong(SIZE_AT)));
    in.readFully(frame, HEADER, frame.length - HEADER);
    return frame;
  }

  /** Carries an error frame from a task. */
  private static final class TaskFailure extends RuntimeException {
    final byte[] frame;

    TaskFailure(byte[] frame) {
      super(new String(frame, HEADER, frame.length - HEADER, StandardCharsets.UTF_8).replaceAll("\\p{Cntrl}", " "));
      this.frame = frame;
    }

    static byte[] frameFor(String message) {
      return frame(Kind.ERROR, 1, 0, message.getBytes(StandardCharsets.UTF_8));
    }
  }

  /** The program, started for one task. It reads all its input before it answers, so one thread can serve it. */
  private static final class TaskProcess implements Iterator<byte[]> {
    private final File errors;
    private final Process process;
    private final OutputStream in;
    private final DataInputStream out;
    private boolean ended;

    TaskProcess(TaskContext context) throws IOException {
      errors = File.createTempFile("trivet-task", ".log");
      ProcessBuilder builder = new ProcessBuilder("sh", SparkFiles.get("trivet-task")).redirectError(errors);
      builder.environment().put("TRIVET_TASK", Integer.toString(context.cpus()));
      builder.environment().putIfAbsent("TMPDIR", errors.getParent());
      process = builder.start();
      in = process.getOutputStream();
      out = new DataInputStream(new BufferedInputStream(process.getInputStream(), 1 << 16));
      context.addTaskCompletionListener((TaskCompletionListener) done -> {
        process.destroyForcibly();
        System.err.print(lastWords(1 << 16));
        errors.delete();
      });
      Thread watcher = new Thread(() -> { // Spark does not interrupt a thread that waits on a pipe
        try {
          while (!process.waitFor(200, TimeUnit.MILLISECONDS)) if (context.isInterrupted()) process.destroyForcibly();
        } catch (InterruptedException stopped) {
          process.destroyForcibly();
        }
      });
      watcher.setDaemon(true);
      watcher.start();
    }

    private String lastWords(int most) {
      try (RandomAccessFile file = new RandomAccessFile(errors, "r")) {
        byte[] tail = new byte[(int) Math.min(most, file.length())];
        file.seek(file.length() - tail.length);
        file.readFully(tail);
        return new String(tail, StandardCharsets.UTF_8);
      } catch (IOException gone) {
        return "";
      }
    }

    private TaskFailure crash() {
      int status = process.onExit().join().exitValue();
      String wayOut = status == 137 ? "\n  it was killed: if for its memory, lower --memory" : "";
      return new TaskFailure(TaskFailure.frameFor(("the process of a task ended with status " + status + wayOut + "\n" + lastWords(2000)).strip()));
    }

    void send(byte[] frame) {
      try {
        in.write(frame);
        if (kind(frame) == Kind.END) in.flush();
      } catch (IOException gone) {
        throw crash();
      }
    }

    @Override
    public boolean hasNext() {
      return !ended;
    }

    @Override
    public byte[] next() {
      try {
        byte[] frame = read(out);
        if (kind(frame) == Kind.ERROR) throw new TaskFailure(frame);
        ended = kind(frame) == Kind.END;
        return frame;
      } catch (IOException gone) {
        throw crash();
      }
    }
  }

  private record Stored(RDD<Tuple2<Integer, byte[]>> frames, int lineage) {}

  /** A stored result that a stage reads, and the partitions that each task takes of it. */
  private static final class Input extends NarrowDependency<Tuple2<Integer, byte[]>> {
    final int place;
    final transient Partition[][] shares;

    Input(RDD<Tuple2<Integer, byte[]>> frames, int place, int tasks, IntBuffer numbers) {
      super(frames);
      this.place = place;
      shares = new Partition[tasks][];
      for (int task = 0; task < tasks; task++) {
        shares[task] = new Partition[numbers.get()];
        Arrays.setAll(shares[task], i -> frames.partitions()[numbers.get()]);
      }
    }

    @Override
    public scala.collection.immutable.Seq<Object> getParents(int task) {
      return CollectionConverters.asScala(Arrays.stream(shares[task]).<Object>map(Partition::index).toList()).toList();
    }
  }

  private record Share(int index, List<Partition[]> ofEachInput) implements Partition {}

  /** The frames that each task answers with. */
  private static final class Stage extends RDD<byte[]> {
    private final List<byte[]> log;
    private final byte[] order;
    private final List<Input> inputs;
    private final int tasks;

    Stage(JavaSparkContext spark, List<byte[]> log, byte[] order, List<Input> inputs, int tasks) {
      super(spark.sc(), CollectionConverters.asScala(new ArrayList<Dependency<?>>(inputs)).toList(), ClassTag.apply(byte[].class));
      this.log = log;
      this.order = order;
      this.inputs = inputs;
      this.tasks = tasks;
    }

    @Override
    public Partition[] getPartitions() {
      Partition[] all = new Partition[tasks];
      Arrays.setAll(all, task -> new Share(task, inputs.stream().map(input -> input.shares[task]).toList()));
      return all;
    }

    @Override
    public scala.collection.Iterator<byte[]> compute(Partition share, TaskContext context) {
      TaskProcess process;
      try {
        process = new TaskProcess(context);
      } catch (IOException error) {
        throw new TaskFailure(TaskFailure.frameFor("the process of a task cannot start: " + error.getMessage()));
      }
      log.forEach(process::send);
      process.send(header(order.clone()).putInt(PARTITION_AT, share.index()).array());
      for (int i = 0; i < inputs.size(); i++) {
        for (Partition partition : ((Share) share).ofEachInput().get(i)) {
          for (var frames = inputs.get(i).rdd().iterator(partition, context); frames.hasNext(); )
            process.send(header(frames.next()._2()).putInt(INPUT_AT, inputs.get(i).place).array());
        }
      }
      process.send(frame(Kind.END, 0, 0, new byte[0]));
      return CollectionConverters.asScala(process);
    }
  }

  private final JavaSparkContext spark;
  private final Map<Integer, Stored> stored = new HashMap<>();
  private final List<byte[]> log = new ArrayList<>();
  private byte[] order;
  /** A request to keep a result that the program made, and then the frames of that result so far. */
  private final List<byte[]> arriving = new ArrayList<>();

  private Driver(File folder, long budget) {
    SparkConf conf = new SparkConf();
    long tasksAtOnce = Math.max(1, conf.getInt("spark.executor.cores", 1) / conf.getInt("spark.task.cpus", 1));
    conf.setIfMissing("spark.executor.memoryOverhead", 384 + tasksAtOnce * budget * 5 / 4 + "m");
    conf.setIfMissing("spark.serializer", "org.apache.spark.serializer.KryoSerializer");
    conf.setIfMissing("spark.shuffle.compress", "false");
    conf.setIfMissing("spark.shuffle.spill.compress", "false");
    conf.setIfMissing("spark.task.maxDirectResultSize", "64m");
    conf.setIfMissing("spark.shuffle.checksum.enabled", "false"); // they only help to diagnose a fault
    conf.setIfMissing("spark.shuffle.file.buffer", "256k");
    // Java only moves bytes here: its optimizing compiler would just take cores from the tasks, and a large nursery pages.
    conf.setIfMissing("spark.executor.defaultJavaOptions", "-XX:TieredStopAtLevel=1 -XX:MaxNewSize=128m");
    conf.setIfMissing("spark.locality.wait", "0");
    conf.setIfMissing("spark.driver.maxResultSize", "0");
    conf.setIfMissing("spark.cleaner.referenceTracking.cleanCheckpoints", "true");
    conf.setIfMissing("spark.cleaner.periodicGC.interval", "1min");
    conf.setIfMissing("spark.log.level", "WARN");
    spark = new JavaSparkContext(conf);
    spark.setCheckpointDir(new org.apache.hadoop.fs.Path(new File(folder, "checkpoints").toURI()).toString());
    for (File file : new File(folder, "shipped").listFiles()) spark.addFile(file.toURI().toString());
    spark.parallelize(List.of(0), 1).count(); // waits for an executor
  }

  /** The end frame of each task. One that ran twice counts once. */
  private List<byte[]> store(int number, JavaRDD<byte[]> frames, int partitions, int lineage) throws Exception {
    CollectionAccumulator<byte[]> ends = spark.sc().collectionAccumulator();
    JavaPairRDD<Integer, byte[]> shuffled = frames.filter(frame -> {
      if (kind(frame) == Kind.END) ends.add(frame);
      return kind(frame) != Kind.END;
    }).mapToPair(frame -> new Tuple2<>(partition(frame), frame)).partitionBy(new HashPartitioner(partitions));
    spark.sc().submitMapStage((ShuffleDependency<?, ?, ?>) shuffled.rdd().dependencies().head()).get();
    if (lineage > LONGEST_LINEAGE) {
      shuffled.checkpoint();
      shuffled.count();
    }
    stored.put(number, new Stored(shuffled.rdd(), lineage > LONGEST_LINEAGE ? 0 : lineage));
    Map<Integer, byte[]> byTask = new TreeMap<>();
    for (byte[] end : ends.value()) byTask.put(partition(end), end);
    return new ArrayList<>(byTask.values());
  }

  /** Each task that reads such a result carries its part of it. */
  private void keep() {
    byte[] request = arriving.get(0);
    List<byte[][]> parts = IntStream.range(0, ByteBuffer.wrap(request).getInt(HEADER))
        .mapToObj(own -> arriving.stream().skip(1).filter(frame -> partition(frame) == own).toArray(byte[][]::new)).toList();
    JavaPairRDD<Integer, byte[]> frames = spark.parallelize(parts, parts.size())
        .flatMapToPair(part -> Arrays.stream(part).map(frame -> new Tuple2<>(partition(frame), frame)).iterator());
    stored.put(partition(request), new Stored(frames.rdd(), 0));
    arriving.clear();
  }

  /** The frames of a stored result in order, and an end. */
  private List<byte[]> fetch(int number) {
    List<byte[]> frames = new ArrayList<>(stored.get(number).frames().toJavaRDD().map(Tuple2::_2).collect());
    frames.sort(Comparator.comparingInt(Driver::partition).thenComparingLong(frame -> header(frame).getLong(LABEL_AT)));
    frames.add(frame(Kind.END, 0, 0, new byte[0]));
    return frames;
  }

  private List<byte[]> run(byte[] request) throws Exception {
    if (kind(request) == Kind.FETCH) return fetch(partition(request));
    IntBuffer numbers = ByteBuffer.wrap(request, HEADER, request.length - HEADER).asIntBuffer();
    int tasks = numbers.get();
    int partitions = numbers.get();
    int lineage = 0;
    List<Input> inputs = new ArrayList<>();
    while (numbers.hasRemaining()) {
      int place = numbers.get();
      Stored input = stored.get(numbers.get());
      lineage = Math.max(lineage, input.lineage() + 1);
      inputs.add(new Input(input.frames(), place, tasks, numbers));
    }
    JavaRDD<byte[]> frames = new Stage(spark, new ArrayList<>(log), order, inputs, tasks).toJavaRDD();
    return kind(request) == Kind.STORE ? store(partition(request), frames, partitions, lineage) : frames.collect();
  }

  private List<byte[]> answer(byte[] request) {
    switch (kind(request)) {
      case LOG -> log.add(request);
      case ORDER -> order = request;
      case RELEASE -> stored.remove(partition(request));
      case KEEP -> {
        arriving.clear();
        arriving.add(request);
      }
      case PIECE, BLOCK -> arriving.add(request);
      case END -> keep();
      default -> {
        try {
          return run(request);
        } catch (Exception error) {
          for (Throwable cause = error; cause != null; cause = cause.getCause()) if (cause instanceof TaskFailure failure) return List.of(failure.frame);
          error.printStackTrace();
          return List.of(TaskFailure.frameFor("Spark failed: " + error.toString().lines().findFirst().orElse("")));
        }
      }
    }
    return List.of();
  }

  private static void remove(File file) {
    File[] inside = java.nio.file.Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
    if (inside != null) for (File each : inside) remove(each);
    file.delete();
  }

  public static void main(String[] words) throws Exception {
    File folder = new File(words[0]);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder)));
    BlockingQueue<byte[]> requests = new LinkedBlockingQueue<>();
    Thread reader = new Thread(() -> { // the program may end at any time, and Spark must end with it
      try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)))) {
        while (true) requests.add(read(in));
      } catch (IOException ended) {
        System.exit(0);
      }
    });
    reader.setDaemon(true);
    reader.start();

    Driver driver = new Driver(folder, Long.parseLong(words[1]));
    OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.in));
    int workers = Math.max(1, driver.spark.defaultParallelism() / driver.spark.getConf().getInt("spark.task.cpus", 1));
    for (List<byte[]> frames = List.of(frame(Kind.END, 0, workers, new byte[0])); ; frames = driver.answer(requests.take())) {
      for (byte[] frame : frames) out.write(frame);
      out.flush();
    }
  }
}

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Iterator;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;

/**
 * Stands in for `mapred streaming` in tests, since the streaming jar is not packaged. It takes the same options, and
 * runs the commands under Hadoop's own reader, partitioner, sort, combiner schedule, counters and committer.
 */
public final class Bridge {
  private interface LineUse {
    void use(String line) throws IOException;
  }

  /** One command, started at its first record. */
  private abstract static class Command {
    private final String setting;
    private final String keyFieldsSetting;
    private JobConf conf;
    private Process process;
    private OutputStream input;
    private Thread output;
    private Thread errors;
    private volatile IOException failure;

    Command(String setting, String keyFieldsSetting) {
      this.setting = setting;
      this.keyFieldsSetting = keyFieldsSetting;
    }

    public void configure(JobConf given) {
      conf = given;
    }

    private Thread read(InputStream stream, LineUse use) {
      Thread thread = new Thread(() -> {
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(stream, StandardCharsets.UTF_8))) {
          for (String line; (line = lines.readLine()) != null; ) use.use(line);
        } catch (IOException error) {
          failure = error;
        }
      });
      thread.start();
      return thread;
    }

    void send(String line, OutputCollector<Text, Text> out, Reporter reporter) throws IOException {
      if (process == null) {
        process = new ProcessBuilder(conf.get(setting).split(" ")).start();
        input = process.getOutputStream();
        int keyFields = conf.getInt(keyFieldsSetting, 1);
        output = read(process.getInputStream(), text -> {
          String[] fields = text.split("\t", keyFields + 1);
          String value = fields.length > keyFields ? fields[keyFields] : "";
          out.collect(new Text(fields.length > keyFields ? text.substring(0, text.length() - value.length() - 1) : text), new Text(value));
        });
        errors = read(process.getErrorStream(), text -> {
          String[] parts = text.replaceFirst("^reporter:counter:", "").split(",");
          if (text.startsWith("reporter:counter:")) reporter.incrCounter(parts[0], parts[1], Long.parseLong(parts[2]));
          else System.err.println(text);
        });
      }
      input.write((line + "\n").getBytes(StandardCharsets.UTF_8));
    }

    public void close() throws IOException {
      if (process == null) return;
      input.close();
      try {
        output.join();
        errors.join();
        if (process.waitFor() != 0) throw new IOException(conf.get(setting) + " failed");
      } catch (InterruptedException error) {
        throw new IOException(error);
      }
      process = null;
      if (failure != null) throw failure;
    }
  }

  public static final class Map extends Command implements Mapper<LongWritable, Text, Text, Text> {
    public Map() {
      super("-mapper", "stream.num.map.output.key.fields");
    }

    @Override
    public void map(LongWritable offset, Text line, OutputCollector<Text, Text> out, Reporter reporter) throws IOException {
      send(line.toString(), out, reporter);
    }
  }

  public static class Reduce extends Command implements Reducer<Text, Text, Text, Text> {
    public Reduce() {
      this("-reducer");
    }

    Reduce(String setting) {
      super(setting, "stream.num.reduce.output.key.fields");
    }

    @Override
    public void reduce(Text key, Iterator<Text> values, OutputCollector<Text, Text> out, Reporter reporter) throws IOException {
      while (values.hasNext()) send(key + "\t" + values.next(), out, reporter);
    }
  }

  public static final class Combine extends Reduce {
    public Combine() {
      super("-combiner");
    }
  }

  public static void main(String[] words) throws IOException {
    JobConf conf = new JobConf();
    conf.set("mapreduce.framework.name", "local");
    conf.set("mapreduce.client.completion.pollinterval", "50");
    conf.set("hadoop.tmp.dir", new java.io.File("hadoop-temp").getAbsolutePath());
    conf.set("mapreduce.jobtracker.staging.root.dir", conf.get("hadoop.tmp.dir"));
    conf.setOutputKeyClass(Text.class);
    conf.setOutputValueClass(Text.class);
    for (int i = 1; i < words.length; i += 2) {
      String value = words[i + 1];
      conf.set(words[i], value);
      switch (words[i]) {
        case "-D" -> conf.set(value.split("=", 2)[0], value.split("=", 2)[1]);
        case "-files" -> {
          java.nio.file.Path link = java.nio.file.Path.of(URI.create(value).getFragment());
          Files.createSymbolicLink(link, java.nio.file.Path.of(URI.create(value).getPath()));
        }
        case "-input" -> FileInputFormat.addInputPaths(conf, value);
        case "-output" -> FileOutputFormat.setOutputPath(conf, new Path(value));
        case "-mapper" -> conf.setMapperClass(Map.class);
        case "-combiner" -> conf.setCombinerClass(Combine.class);
        case "-reducer" -> conf.setReducerClass(Reduce.class);
        case "-partitioner" -> conf.set("mapred.partitioner.class", value);
        default -> throw new IllegalArgumentException(words[i]);
      }
    }
    System.out.println(JobClient.runJob(conf).getCounters().makeEscapedCompactString());
  }
}

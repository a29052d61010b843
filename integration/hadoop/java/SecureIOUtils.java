package org.apache.hadoop.io;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Stands in for Hadoop's class on the Kerberos cluster. The original will not load there without
 * libhadoop.so, which is not published to Maven. This one does not check who owns a file: every
 * container of the test cluster runs as the NodeManager's user.
 */
public final class SecureIOUtils {
  private SecureIOUtils() {}

  public static RandomAccessFile openForRandomRead(File file, String mode, String owner, String group)
      throws IOException {
    return new RandomAccessFile(file, mode);
  }

  public static FSDataInputStream openFSDataInputStream(File file, String owner, String group)
      throws IOException {
    return localFiles().open(new Path(file.getAbsolutePath()));
  }

  public static FileInputStream openForRead(File file, String owner, String group) throws IOException {
    return new FileInputStream(file);
  }

  public static FileOutputStream createForWrite(File file, int mode) throws IOException {
    if (!file.createNewFile()) {
      throw new AlreadyExistsException(file + " exists");
    }
    localFiles().setPermission(new Path(file.getAbsolutePath()), new FsPermission((short) mode));
    return new FileOutputStream(file);
  }

  private static FileSystem localFiles() throws IOException {
    return FileSystem.getLocal(new Configuration()).getRaw();
  }

  /** Callers catch this by name. */
  public static class AlreadyExistsException extends IOException {
    private static final long serialVersionUID = 1L;

    public AlreadyExistsException(String message) {
      super(message);
    }
  }
}

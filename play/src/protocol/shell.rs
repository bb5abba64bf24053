//! Runs a command in the system's shell, and guarantees that all of its descendant processes are killed.

use std::io;
use std::process::{Child, Command, Stdio};

/// A shell command and its descendants. They are killed when this is dropped or the current process dies.
pub struct ProcessTree {
    /// The shell, with its three streams piped.
    pub shell: Child,
    /// Leads the shell's process group, and kills the group when its input closes.
    #[cfg(unix)]
    watchdog: Child,
    /// Kills its members when it is closed.
    #[cfg(windows)]
    _job: win32job::Job,
}

fn spawn_piped(command: &mut Command) -> io::Result<Child> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

impl ProcessTree {
    #[cfg(unix)]
    pub fn start(command: &str) -> io::Result<Self> {
        use std::io::Read;
        use std::os::unix::process::CommandExt;

        let spawn_shell = |script, group| {
            spawn_piped(Command::new("sh").args(["-c", script]).process_group(group))
        };
        let mut watchdog = spawn_shell("echo; read line; kill -s KILL 0", 0)?;
        // The watchdog's process group exists once it has written a byte. Under an emulator such as qemu,
        // `spawn` returns earlier.
        watchdog
            .stdout
            .take()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .read_exact(&mut [0])?;
        Ok(Self {
            shell: spawn_shell(command, watchdog.id() as i32)?,
            watchdog,
        })
    }

    #[cfg(windows)]
    pub fn start(command: &str) -> io::Result<Self> {
        use std::os::windows::io::AsRawHandle;
        use std::os::windows::process::CommandExt;

        use win32job::{ExtendedLimitInfo, Job};

        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        // With /s, cmd drops the outer quotes and leaves the command's own as they are.
        let shell = spawn_piped(Command::new("cmd").raw_arg(format!("/d /s /c \"{command}\"")))?;
        // This fails if the shell has already exited, which the caller detects on its first read.
        job.assign_process(shell.as_raw_handle() as isize).ok();
        Ok(Self { shell, _job: job })
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // `wait` closes the watchdog's input, which makes it kill the group.
        #[cfg(unix)]
        self.watchdog.wait().ok();
        // The shell itself may have left the group.
        self.shell.kill().ok();
        self.shell.wait().ok();
    }
}

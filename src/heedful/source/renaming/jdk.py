"""What a mapping must know of Java's own library, which is never among the sources."""

from __future__ import annotations

_CLASSES = {
    "java.lang": """AbstractMethodError Appendable ArithmeticException
        ArrayIndexOutOfBoundsException ArrayStoreException AssertionError AutoCloseable Boolean
        BootstrapMethodError Byte CharSequence Character Class ClassCastException
        ClassCircularityError ClassFormatError ClassLoader ClassNotFoundException ClassValue
        CloneNotSupportedException Cloneable Comparable Compiler Deprecated Double Enum
        EnumConstantNotPresentException Error Exception ExceptionInInitializerError Float
        FunctionalInterface IllegalAccessError IllegalAccessException IllegalArgumentException
        IllegalCallerException IllegalMonitorStateException IllegalStateException
        IllegalThreadStateException IncompatibleClassChangeError IndexOutOfBoundsException
        InheritableThreadLocal InstantiationError InstantiationException Integer InternalError
        InterruptedException Iterable LayerInstantiationException LinkageError Long MatchException
        Math Module ModuleLayer NegativeArraySizeException NoClassDefFoundError NoSuchFieldError
        NoSuchFieldException NoSuchMethodError NoSuchMethodException NullPointerException Number
        NumberFormatException Object OutOfMemoryError Override Package Process ProcessBuilder
        ProcessHandle Readable Record ReflectiveOperationException Runnable Runtime RuntimeException
        RuntimePermission SafeVarargs ScopedValue SecurityException SecurityManager Short
        StackOverflowError StackTraceElement StackWalker StrictMath String StringBuffer
        StringBuilder StringIndexOutOfBoundsException SuppressWarnings System Thread ThreadDeath
        ThreadGroup ThreadLocal Throwable TypeNotPresentException UnknownError UnsatisfiedLinkError
        UnsupportedClassVersionError UnsupportedOperationException VerifyError VirtualMachineError
        Void""",
    "java.util": """AbstractCollection AbstractList AbstractMap AbstractQueue AbstractSequentialList
        AbstractSet ArrayDeque ArrayList Arrays Base64 BitSet Calendar Collection Collections
        Comparator ConcurrentModificationException Currency Date Deque Dictionary
        DoubleSummaryStatistics DuplicateFormatFlagsException EmptyStackException EnumMap EnumSet
        Enumeration EventListener EventListenerProxy EventObject
        FormatFlagsConversionMismatchException Formattable FormattableFlags Formatter
        FormatterClosedException GregorianCalendar HashMap HashSet Hashtable HexFormat
        IdentityHashMap IllegalFormatCodePointException IllegalFormatConversionException
        IllegalFormatException IllegalFormatFlagsException IllegalFormatPrecisionException
        IllegalFormatWidthException IllformedLocaleException InputMismatchException
        IntSummaryStatistics InvalidPropertiesFormatException Iterator LinkedHashMap LinkedHashSet
        LinkedList List ListIterator ListResourceBundle Locale LongSummaryStatistics Map
        MissingFormatArgumentException MissingFormatWidthException MissingResourceException
        NavigableMap NavigableSet NoSuchElementException Objects Observable Observer Optional
        OptionalDouble OptionalInt OptionalLong PrimitiveIterator PriorityQueue Properties
        PropertyPermission PropertyResourceBundle Queue Random RandomAccess ResourceBundle Scanner
        SequencedCollection SequencedMap SequencedSet ServiceConfigurationError ServiceLoader Set
        SimpleTimeZone SortedMap SortedSet Spliterator Spliterators SplittableRandom Stack
        StringJoiner StringTokenizer TimeZone Timer TimerTask TooManyListenersException TreeMap
        TreeSet UUID UnknownFormatConversionException UnknownFormatFlagsException Vector
        WeakHashMap""",
    "java.io": """BufferedInputStream BufferedOutputStream BufferedReader BufferedWriter
        ByteArrayInputStream ByteArrayOutputStream CharArrayReader CharArrayWriter
        CharConversionException Closeable Console DataInput DataInputStream DataOutput
        DataOutputStream EOFException Externalizable File FileDescriptor FileFilter FileInputStream
        FileNotFoundException FileOutputStream FilePermission FileReader FileWriter FilenameFilter
        FilterInputStream FilterOutputStream FilterReader FilterWriter Flushable IOError IOException
        InputStream InputStreamReader InterruptedIOException InvalidClassException
        InvalidObjectException LineNumberInputStream LineNumberReader NotActiveException
        NotSerializableException ObjectInput ObjectInputFilter ObjectInputStream
        ObjectInputValidation ObjectOutput ObjectOutputStream ObjectStreamClass
        ObjectStreamConstants ObjectStreamException ObjectStreamField OptionalDataException
        OutputStream OutputStreamWriter PipedInputStream PipedOutputStream PipedReader PipedWriter
        PrintStream PrintWriter PushbackInputStream PushbackReader RandomAccessFile Reader
        SequenceInputStream Serial Serializable SerializablePermission StreamCorruptedException
        StreamTokenizer StringBufferInputStream StringReader StringWriter SyncFailedException
        UTFDataFormatException UncheckedIOException UnsupportedEncodingException
        WriteAbortedException Writer""",
}
# The packages that code most often names without an import, or imports whole.
CLASSES = {package: frozenset(names.split()) for package, names in _CLASSES.items()}

_THROWABLE = """getMessage getLocalizedMessage getCause initCause printStackTrace fillInStackTrace
    getStackTrace setStackTrace addSuppressed getSuppressed"""
_METHODS = {
    # With those that the launcher and serialization look for.
    "java.lang.Object": """getClass hashCode equals clone toString notify notifyAll wait finalize
        main readObject readObjectNoData writeObject readResolve writeReplace""",
    "java.lang.Enum": "name ordinal compareTo getDeclaringClass describeConstable valueOf values",
    "java.lang.Cloneable": "",
    "java.lang.Runnable": "run",
    "java.lang.Comparable": "compareTo",
    "java.lang.AutoCloseable": "close",
    "java.lang.Iterable": "iterator forEach spliterator",
    "java.lang.Throwable": _THROWABLE,
    "java.lang.Exception": _THROWABLE,
    "java.lang.RuntimeException": _THROWABLE,
    "java.io.IOException": _THROWABLE,
    "java.io.Closeable": "close",
    "java.io.Serializable": "",
    "java.util.Iterator": "hasNext next remove forEachRemaining",
}
# What a class inherits from each common supertype, and must not override by accident.
METHODS = {name: frozenset(methods.split()) for name, methods in _METHODS.items()}

// Types that signatures mention, and whose meaning lies wholly in the compiler.

namespace System;

public struct Void;

public struct IntPtr;

public struct UIntPtr;

public struct RuntimeTypeHandle;

public struct RuntimeFieldHandle;

public abstract class Delegate;

public abstract class MulticastDelegate : Delegate;

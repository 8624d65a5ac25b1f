package io.neow3j.devpack;

import io.neow3j.devpack.annotations.Instruction;
import io.neow3j.devpack.constants.OpCode;
import pila.Items;

/** The VM supplies this as an array, so the order of its fields is fixed. */
public class Manifest {
    public String name;
    public List<Group> groups;
    public Map<String, String> features;
    public List<String> supportedStandards;
    public ABI abi;
    public List<Permission> permissions;
    public List<Hash160> trusts;
    public Object extra;

    @Override
    @Instruction(opcode = OpCode.EQUAL)
    public native boolean equals(Object other);

    public boolean equals(Manifest m) {
        return Items.sameContents(this, m);
    }

    public static class Group {
        public ECPoint pubKey;
        public ByteString signature;

        public boolean equals(Group g) {
            return Items.sameContents(this, g);
        }
    }

    public static class ABI {
        public List<Method> methods;
        public List<Event> events;

        public boolean equals(ABI abi) {
            return Items.sameContents(this, abi);
        }

        public static class Method {
            public String name;
            public List<Parameter> parameters;
            public Parameter returnType;
            public int offset;
            public boolean safe;

            public boolean equals(Method m) {
                return Items.sameContents(this, m);
            }
        }

        public static class Event {
            public String name;
            public List<Parameter> parameters;

            public boolean equals(Event e) {
                return Items.sameContents(this, e);
            }
        }

        public static class Parameter {
            public String name;
            public byte type;

            public boolean equals(Parameter p) {
                return Items.sameContents(this, p);
            }
        }
    }

    public static class Permission {
        public Hash160 contract;
        public List<String> methods;

        public Permission() {}

        public boolean equals(Permission p) {
            return Items.sameContents(this, p);
        }
    }
}

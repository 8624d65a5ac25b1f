using System;

namespace Neo.SmartContract.Framework;

public enum NepStandard
{
    Nep9 = 0,
    Nep11 = 1,
    Nep17 = 2,
    Nep22 = 3,
    Nep23 = 4,
    Nep24 = 5,
    Nep25 = 6,
    Nep26 = 7,
    Nep27 = 8,
    Nep28 = 9,
    Nep29 = 10,
    Nep30 = 11,
    Nep31 = 12,
    Nep32 = 13,
}

public static class NepStandardExtensions
{
    public static string ToStandard(this NepStandard standard) => standard switch
    {
        NepStandard.Nep9 => "NEP-9",
        NepStandard.Nep11 => "NEP-11",
        NepStandard.Nep17 => "NEP-17",
        NepStandard.Nep22 => "NEP-22",
        NepStandard.Nep23 => "NEP-23",
        NepStandard.Nep24 => "NEP-24",
        NepStandard.Nep25 => "NEP-25",
        NepStandard.Nep26 => "NEP-26",
        NepStandard.Nep27 => "NEP-27",
        NepStandard.Nep28 => "NEP-28",
        NepStandard.Nep29 => "NEP-29",
        NepStandard.Nep30 => "NEP-30",
        NepStandard.Nep31 => "NEP-31",
        NepStandard.Nep32 => "NEP-32",
        _ => throw new Exception("unknown standard"),
    };
}
